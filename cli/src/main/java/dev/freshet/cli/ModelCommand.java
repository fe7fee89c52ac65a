package dev.freshet.cli;

import dev.freshet.definition.Resource;
import dev.freshet.error.Messages;
import dev.freshet.error.StartupException;
import dev.freshet.planner.Plan;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.planner.StoredIds;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.serving.calls.Changes;
import dev.freshet.serving.guard.Admission;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
        name = "model",
        description = "Check a scorer's model, or change it in a running deployment.",
        synopsisSubcommandLabel = "COMMAND")
@SuppressWarnings("NullAway.Init") // picocli sets the field.
final class ModelCommand {
    @Spec
    CommandSpec command;

    @Command(
            name = "check",
            description =
                    "Compare a model's scores with those of the code that trained it. Needs no server, and exits with 1 if any differs.",
            sortOptions = false)
    int check(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Parameters(paramLabel = "FILE", description = "An ONNX model.") Path file,
            @Mixin PipelineOptions pipeline,
            @Option(
                            names = "--rows",
                            required = true,
                            paramLabel = "FILE",
                            description = "Rows with the features by name, and the expected score.")
                    Path rows,
            @Mixin ModelCheck check) {
        return check.passes(Plan.of(pipeline.find()).scorer(scorer), read(file), rows) ? 0 : 1;
    }

    @Command(
            name = "deploy",
            description = "Make a model live on every instance. One that does not fit changes nothing.",
            sortOptions = false)
    int deploy(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Parameters(paramLabel = "FILE", description = "An ONNX model.") Path file,
            @Option(names = "--shadow", description = "Only score and log it beside the live one.") boolean shadow,
            @Option(
                            names = "--share",
                            paramLabel = "SHARE",
                            converter = Share.class,
                            description = "As a shadow that decides for this share of the keys, such as 5%%.")
                    @Nullable
                    BigDecimal share,
            @Option(
                            names = "--rows",
                            paramLabel = "FILE",
                            description = "First check it on these, as 'model check' does.")
                    @Nullable
                    Path rows,
            @Option(
                            names = "--pipeline",
                            paramLabel = "P",
                            description = "For --rows: the pipeline that the server runs.")
                    @Nullable
                    String pipeline,
            @Option(names = "--classpath", paramLabel = "JAR", description = "A jar or folder with its classes.")
                    @Nullable
                    List<Path> classpath,
            @Mixin ModelCheck check,
            @Mixin Server server) {
        if (rows != null && pipeline == null) {
            throw new ParameterException(command.subcommands().get("deploy"), "--rows needs --pipeline");
        }
        ModelFiles.Onnx model = read(file);
        if (model.content().length > Admission.LARGEST_MODEL) {
            throw new CommandException(file + " is larger than the limit of " + Admission.LARGEST_MODEL + " bytes");
        }
        String query = "?name=" + Server.step(model.name());
        if (rows != null && pipeline != null) {
            ScorerPlan checked = Plan.of(Pipelines.find(pipeline, Objects.requireNonNullElse(classpath, List.of())))
                    .scorer(scorer);
            if (!check.passes(checked, model, rows)) {
                throw new CommandException("the check has failed, so nothing has changed");
            }
            query += "&checked=" + StoredIds.inputsOf(checked);
        }
        int status = print(
                server.post(pathOf(scorer) + (shadow || share != null ? "/shadow" : "/live") + query, model.content()));
        if (share != null) {
            share(scorer, share, null, new ChangeOptions(), server);
        }
        return status;
    }

    @Command(
            name = "share",
            description = "Let the shadow model decide for a share of the keys. That is a new version of the policy.")
    void share(
            @Parameters(paramLabel = "SCORER") String scorer,
            @Parameters(paramLabel = "SHARE", converter = Share.class, description = "Such as 0.05 or 5%%; 0 ends it.")
                    BigDecimal share,
            @Option(
                            names = "--key",
                            paramLabel = "ENTITY",
                            description = "The key whose events stay together (default: the first by name).")
                    @Nullable
                    String key,
            @Mixin ChangeOptions change,
            @Mixin Server server) {
        PolicyCommand.announce(server.post(
                PolicyCommand.pathOf(scorer) + "/rollout",
                change.toJson().put("share", share).put("key", key)));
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

    private static ModelFiles.Onnx read(Path file) {
        try {
            return ModelFiles.Onnx.read(new Resource(file.toString(), null));
        } catch (StartupException unreadable) {
            throw new CommandException("cannot read " + file + ": " + unreadable.getMessage());
        }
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
