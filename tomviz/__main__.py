from tomviz.cli import main

main()
