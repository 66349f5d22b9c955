// How `flakecov stress` talks to its fork server, over a socket that is the server's standard input.
//
// A request is a uint32_t size and then the command's words, each ending in a zero byte. There are as many as the
// server was started with. The answer is the int32_t wait status of the copy that ran them.
#pragma once

enum { FLAKECOV_LONGEST_REQUEST = 1 << 22 };
