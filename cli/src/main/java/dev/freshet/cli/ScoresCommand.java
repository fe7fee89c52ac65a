package dev.freshet.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "scores", description = "Print a scorer's committed results from the start, as JSON Lines.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ScoresCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Option(names = "--follow", description = "Go on printing new ones.")
    boolean follow;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        Output.print(server, "/v1/scores/" + Server.step(scorer) + "?follow=" + follow);
        return 0;
    }
}
