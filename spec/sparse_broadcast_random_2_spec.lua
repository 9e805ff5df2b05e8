require "spec.support.sparse_functions"("sparse", 11, 20)
