from biasvar.cli import main

raise SystemExit(main())
