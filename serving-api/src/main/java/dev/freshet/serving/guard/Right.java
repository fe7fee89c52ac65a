package dev.freshet.serving.guard;

/** What a token allows, and so what a call needs. */
public enum Right {
    /** Needs no token: health checks and the console's scripts, which hold no data. */
    NONE,
    READ,
    WRITE,
    /** Changes policies and lists. */
    POLICY,
    /** No token is given it: it comes with either of the two before. */
    LABEL,
    /** All others too. */
    ADMIN
}
