pragma circom 2.0.0;

include "circomlib/circuits/comparators.circom";

// A private balance covers a public price and fee. No constraint uses the memo.
template Payment() {
    signal input price;
    signal input fee;
    signal input balance;
    signal input memo;
    signal input salt;
    signal output covered;
    signal output receipt;

    component comparison = LessEqThan(64);
    comparison.in[0] <== price + fee;
    comparison.in[1] <== balance;
    covered <== comparison.out;
    receipt <== (balance - price - fee) * salt;
}

component main {public [price, fee]} = Payment();
