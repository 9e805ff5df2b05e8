require "spec.support.sparse_functions"("sparse", 21, 30)
