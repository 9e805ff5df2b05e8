require "spec.support.sparse_functions"("sparse", 1, 10)
