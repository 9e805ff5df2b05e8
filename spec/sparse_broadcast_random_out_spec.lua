require "spec.support.sparse_functions"("out", 101, 112)
