package dev.freshet.serving.guard;

/** What a token allows, and so what a call needs. */
public enum Right {
    /** Needs no token: health checks and the console's scripts, which hold no data. */
    NONE,
    READ,
    WRITE,
    /** All others too. */
    ADMIN
}
