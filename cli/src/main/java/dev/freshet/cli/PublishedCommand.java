package dev.freshet.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "published", description = "Print what a publication has written, as JSON Lines.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class PublishedCommand implements Callable<Integer> {
    @Parameters(paramLabel = "NAME", description = "The publication.")
    String name;

    @Option(names = "--follow", description = "Go on printing new records.")
    boolean follow;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        Output.print(server, "/v1/published/" + Server.step(name) + "?follow=" + follow);
        return 0;
    }
}
