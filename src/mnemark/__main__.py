from mnemark.apps.cli.main import main

main()
