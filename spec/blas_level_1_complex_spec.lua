local level_1 = require "spec.support.level_1"

level_1 "c64"
level_1 "c128"
