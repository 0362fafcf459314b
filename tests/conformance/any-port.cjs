// Preloaded into the suite, whose callback server can only be given a fixed port. It takes a free one, and says which.

const { Server } = require("node:net");

const listen = Server.prototype.listen;
Server.prototype.listen = function (_port, ...rest) {
  this.once("listening", () => console.log(`listening on port ${this.address().port}.`));
  return listen.call(this, 0, ...rest);
};
