require("spec.support.launcher").on_each_route("lm.dist.sparse", "multiplies and solves as one matrix does", "sparse")
