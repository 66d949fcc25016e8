#!/usr/bin/env python
from misspoke.cli import main

if __name__ == "__main__":
    main()
