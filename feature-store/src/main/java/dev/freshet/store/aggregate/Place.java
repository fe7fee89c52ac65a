package dev.freshet.store.aggregate;

/** Where a row is in its timeline. It is good only during the call that is given it. */
public interface Place {
    long time();

    byte[] tie();
}
