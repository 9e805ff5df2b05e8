local level_1 = require "spec.support.level_1"

level_1 "f32"
level_1 "f64"
