package dev.freshet.cli;

import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import dev.freshet.error.StartupException;
import dev.freshet.files.EventFiles;
import dev.freshet.files.RowSink;
import dev.freshet.planner.ScorerPlan;
import dev.freshet.scoring.ModelFiles;
import dev.freshet.scoring.OnnxModel;
import dev.freshet.serving.calls.ScoreComparison;
import java.nio.file.Path;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options by which a model is checked on a file of rows. */
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ModelCheck {
    @Option(
            names = "--expected",
            paramLabel = "COLUMN",
            description = "The column of the expected scores (default: ${DEFAULT-VALUE}).")
    String expected = "score";

    @Option(names = "--tolerance", paramLabel = "X", description = "By how much a score may differ (default: 1e-5).")
    double tolerance = 1e-5;

    @Mixin
    FileFlags format;

    /** Prints how the model's scores compare with the rows', and tells whether they all agree. */
    boolean passes(ScorerPlan scorer, ModelFiles.Onnx file, Path rows) {
        try (OnnxModel model = ModelFiles.loadForCheck(scorer, file)) {
            ScoreComparison comparison = new ScoreComparison(scorer, model, expected, tolerance);
            EventFiles.read(rows, format.toOptions(), comparison.wanted(), bytes -> {}, new RowSink() {
                @Override
                public void accept(long line, byte[] json) {
                    try {
                        comparison.compare("line " + line, json);
                    } catch (RequestException refused) {
                        throw new CommandException(rows + " " + refused.getMessage());
                    }
                }

                @Override
                public void refuse(long line, String text, String reason) {
                    throw new CommandException(rows + " line " + line + ": " + reason);
                }
            });
            format.report();
            if (comparison.isEmpty()) {
                throw new CommandException(rows + " has no row with a score to compare");
            }
            Output output = new Output();
            comparison.report().forEach(line -> output.line(Messages.printable(line)));
            output.finish();
            return comparison.agrees();
        } catch (StartupException misfit) {
            throw new CommandException(
                    "scorer '" + scorer.name() + "' cannot use the model " + file.name() + ": " + misfit.getMessage());
        }
    }
}
