package dev.freshet.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "dead-letters",
        description = "Print the events that were not counted or not scored, and why, as JSON Lines.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class DeadLettersCommand implements Callable<Integer> {
    @Option(names = "--follow", description = "Go on printing new ones.")
    boolean follow;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        Output.print(server, "/v1/dead-letters?follow=" + follow);
        return 0;
    }
}
