from mcts.cli.main import main

main()
