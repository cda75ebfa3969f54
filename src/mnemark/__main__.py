from mnemark.cli.main import main

main()
