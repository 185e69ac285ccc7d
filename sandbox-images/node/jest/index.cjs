// The parts of Debian's Jest that run a file of tests. The image has them as one bundle.

exports.circus = require("jest-circus");
// The package does not export this file, so only its path reaches it.
// oxlint-disable-next-line import/no-absolute-path
exports.addEventHandler = require("/usr/share/nodejs/jest-circus/build/state.js").addEventHandler;
exports.expect = require("expect").expect;
exports.ModuleMocker = require("jest-mock").ModuleMocker;
exports.timers = require("@sinonjs/fake-timers");
exports.loadChai = () => require("chai");
