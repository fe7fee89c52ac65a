package dev.freshet.benchmarks.revisions;

import dev.freshet.benchmarks.Broker;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;

/** Work that a build of Freshet does a round at a time, so that several builds can do the same rounds. */
public interface Workload {
    /** A running build. */
    interface Runner extends AutoCloseable {
        /** By name, the jobs that each do their next round when called, and return its rate. */
        Map<String, Callable<Double>> jobs();

        /** Fails unless the answers were right. It is called after the last round. */
        default void check() throws Exception {}

        @Override
        void close();
    }

    /** Starts the build of a checkout as the deployment of this name, for so many rounds. */
    Runner start(Path checkout, Broker broker, String name, int rounds) throws Exception;
}
