from promptlab.cli import main

raise SystemExit(main())
