from mouse.cli import main

main()
