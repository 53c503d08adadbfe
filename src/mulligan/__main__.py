from mulligan.cli import main

main()
