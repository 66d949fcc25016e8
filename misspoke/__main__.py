from misspoke.import_path import put_working_folder_last

put_working_folder_last()

from misspoke.cli import main  # noqa: E402

main()
