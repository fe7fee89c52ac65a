package dev.freshet.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "decisions",
        description = "Print the answers to recorded Score calls, and prompt decisions, as JSON Lines.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DecisionsCommand implements Callable<Integer> {
    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Option(names = "--follow", description = "Go on printing new ones.")
    boolean follow;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        Output.print(server, "/v1/decisions/" + Server.step(scorer) + "?follow=" + follow);
        return 0;
    }
}
