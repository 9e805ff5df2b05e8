require("spec.support.launcher").on_each_route("lm.dist", "moves and combines arrays", "collectives")
