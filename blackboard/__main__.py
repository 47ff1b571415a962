from blackboard.cli import main

raise SystemExit(main())
