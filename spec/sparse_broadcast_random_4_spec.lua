require "spec.support.sparse_functions"("sparse", 31, 40)
