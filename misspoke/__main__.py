from misspoke.cli import main

main()
