package dev.freshet.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "scores",
        description = {
            "Print a scorer's committed results from the start, as JSON Lines.",
            "With a filter or a limit, search the index and print whole decisions, the newest first."
        },
        sortOptions = false)
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ScoresCommand implements Callable<Integer> {
    @Spec
    CommandSpec command;

    @Parameters(paramLabel = "SCORER", description = "The scorer.")
    String scorer;

    @Option(names = "--follow", description = "Go on printing new ones.")
    boolean follow;

    @Mixin
    DecisionSearch search;

    @Mixin
    Server server;

    @Override
    public Integer call() {
        if (!search.isGiven()) {
            Output.print(server, "/v1/scores/" + Server.step(scorer) + "?follow=" + follow);
        } else if (follow) {
            throw new ParameterException(command.commandLine(), "--follow takes no filter and no limit");
        } else {
            search.print(server, scorer);
        }
        return 0;
    }
}
