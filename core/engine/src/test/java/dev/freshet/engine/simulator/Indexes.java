package dev.freshet.engine.simulator;

/** Keeps and checks the instances' indexes of embeddings, whose module depends on this one. */
interface Indexes {
    /** An instance has a turn, amid traffic and faults. */
    void step(RunningVersion version, Instance instance, Oracle oracle);

    /** All that was sent has come through. */
    void check(RunningVersion version, Oracle oracle);
}
