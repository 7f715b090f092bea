from agentmemory.cli import main

main()
