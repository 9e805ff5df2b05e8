require "spec.support.sparse_functions"("dense", 201, 208)
