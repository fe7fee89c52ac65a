package dev.freshet.cli;

import dev.freshet.offline.replay.Rejects;
import dev.freshet.pipeline.decoding.Json;
import dev.freshet.pipeline.error.Messages;
import dev.freshet.pipeline.stage.DeadLetter;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Keeps the rows that a training set lacks, or has no features for, as JSON Lines beside it. */
final class RejectFile implements Rejects {
    private final Path file;
    private final RefusalTally tally = new RefusalTally();
    private @Nullable OutputStream out;

    RejectFile(Path trainingSet) throws IOException {
        file = trainingSet.resolveSibling(trainingSet.getFileName() + ".refused.jsonl");
        Files.deleteIfExists(file);
    }

    @Override
    public synchronized void add(DeadLetter letter, String place, Json.Writing evidence) {
        tally.count(letter.reason().name(), place + ": " + letter.detail());
        try {
            out = out != null ? out : new BufferedOutputStream(Files.newOutputStream(file));
            out.write(letter.toJson(System.currentTimeMillis(), evidence));
            out.write('\n');
        } catch (IOException failure) {
            throw new CommandException("cannot write " + file + ": " + Messages.rootCause(failure));
        }
    }

    /** Closes the file, says what it holds, and tells whether that is anything. */
    synchronized boolean report() throws IOException {
        if (out != null) {
            out.close();
        }
        return tally.report("kept in " + file);
    }
}
