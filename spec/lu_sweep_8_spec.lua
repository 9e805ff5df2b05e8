require "spec.support.lu_sweep"(8)
