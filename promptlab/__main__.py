from promptlab.cli import process_main

raise SystemExit(process_main())
