from platmag.cli import main

main()
