// Takes the place of @jest/expect, which would bring Babel along for the sake of snapshots.

exports.jestExpect = require("expect").expect;
