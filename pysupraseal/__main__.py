from pysupraseal._cli import main

main()
