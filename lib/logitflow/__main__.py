from logitflow.commands.main import main

raise SystemExit(main())
