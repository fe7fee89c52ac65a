package dev.freshet.cli;

import dev.freshet.pipeline.error.Messages;
import dev.freshet.serving.Changes;
import dev.freshet.serving.guard.Admission;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "model",
        description = "Change a scorer's model in a running deployment.",
        synopsisSubcommandLabel = "COMMAND")
final class ModelCommand {
    @Command(
            name = "deploy",
            description = "Make a model live on every instance. One that does not fit changes nothing.")
    int deploy(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Parameters(paramLabel = "FILE", description = "An ONNX model.") Path file,
            @Option(names = "--shadow", description = "Only score and log it beside the live one.") boolean shadow,
            @Mixin Server server) {
        byte[] model;
        try {
            if (Files.size(file) > Admission.LARGEST_MODEL) {
                throw new CommandException(file + " is larger than the limit of " + Admission.LARGEST_MODEL + " bytes");
            }
            model = Files.readAllBytes(file);
        } catch (IOException failure) {
            throw new CommandException("cannot read " + file + ": "
                    + (failure instanceof NoSuchFileException ? "there is no such file" : Messages.rootCause(failure)));
        }
        return print(server.post(
                pathOf(scorer) + (shadow ? "/shadow" : "/live") + "?name="
                        + Server.step(String.valueOf(file.getFileName())),
                model));
    }

    @Command(name = "promote", description = "Make the shadow model live.")
    int promote(@Parameters(paramLabel = "SCORER") String scorer, @Mixin Server server) {
        return print(server.post(pathOf(scorer) + "/promote", new byte[0]));
    }

    @Command(name = "end-shadow", description = "Stop scoring with the shadow model.")
    int endShadow(@Parameters(paramLabel = "SCORER") String scorer, @Mixin Server server) {
        return print(server.post(pathOf(scorer) + "/end-shadow", new byte[0]));
    }

    @Command(name = "rollback", description = "Go back to the model that was live before this one.")
    int rollBack(@Parameters(paramLabel = "SCORER") String scorer, @Mixin Server server) {
        return print(server.post(pathOf(scorer) + "/rollback", new byte[0]));
    }

    @Command(name = "list", description = "Show a scorer's models.")
    int list(@Parameters(paramLabel = "SCORER") String scorer, @Mixin Server server) {
        return print(server.get(pathOf(scorer)));
    }

    private static String pathOf(String scorer) {
        return "/v1/models/" + Server.step(scorer);
    }

    private static int print(byte[] answer) {
        Changes.ModelStatus status = Server.parse(answer, Changes.ModelStatus.class);
        Output output = new Output();
        status.stored()
                .forEach(name -> output.line((name.equals(status.live())
                                ? "live    "
                                : name.equals(status.shadow()) ? "shadow  " : "        ")
                        + Messages.printable(name)));
        output.finish();
        if (!status.behind().isEmpty()) {
            throw new CommandException(
                    "the choice is stored, but these instances do not answer or have not taken it up: "
                            + String.join(", ", status.behind()));
        }
        return 0;
    }
}
