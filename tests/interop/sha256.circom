pragma circom 2.0.0;

include "circomlib/circuits/sha256/sha256.circom";

// Knowledge of a 32-byte preimage. The digest's 256 bits are the public outputs.
component main = Sha256(256);
