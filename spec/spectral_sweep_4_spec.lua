require "spec.support.spectral_sweep"(4)
