package dev.freshet.cli;

import dev.freshet.error.Messages;
import dev.freshet.kafka.control.Inspection;
import dev.freshet.offline.replay.FileEvents;
import dev.freshet.offline.replay.Replay;
import dev.freshet.planner.Plan;
import dev.freshet.planner.SourcePlan;
import dev.freshet.serving.grpc.TableMessages;
import dev.freshet.serving.training.History;
import dev.freshet.serving.training.TableWork;
import dev.freshet.serving.training.TrainingRequest;
import dev.freshet.v1.TablePart;
import dev.freshet.v1.TrainingSetRequest;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Lets the Python package make from files the training set that it would ask an instance for. */
@Command(
        name = "training-pipe",
        hidden = true,
        description = "Speak the TrainingSet call on standard input and output, in length-delimited messages.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class TrainingPipeCommand implements Callable<Integer> {

    @Spec
    CommandSpec command;

    @Mixin
    PipelineOptions pipeline;

    @Mixin
    InputOptions inputs;

    @Mixin
    FileFlags format;

    @Override
    public Integer call() {
        Pipe pipe = new Pipe(System.out);
        // What a pipeline prints must not get among the messages.
        System.setOut(System.err);
        TrainingRequest request = pipe.request();
        Plan plan = TableWork.planFor(Plan.of(pipeline.find()), request);
        List<FileEvents.Input> files = inputs.filesOf(plan, command);
        new TableWork(plan, pipe, Runtime.getRuntime().maxMemory(), () -> {}).trainingSet(request, new History() {
            @Override
            public @Nullable Inspection deployment() {
                return null;
            }

            @Override
            public void read(Replay replay, List<SourcePlan> sources, Consumer<String> warnings) {
                new FileEvents(replay, format.toOptions()).read(files);
                format.report(warnings);
            }
        });
        return 0;
    }

    private static final class Pipe extends TableMessages {
        private final PrintStream out;

        Pipe(PrintStream out) {
            this.out = out;
        }

        @Override
        protected @Nullable TrainingSetRequest next() {
            try {
                return TrainingSetRequest.parseDelimitedFrom(System.in);
            } catch (IOException foreign) {
                throw new CommandException("cannot read a message from standard input: " + Messages.rootCause(foreign));
            }
        }

        @Override
        protected void put(TablePart part) {
            offer(part);
            requirePresent();
        }

        @Override
        protected synchronized void offer(TablePart part) {
            try {
                part.writeDelimitedTo(out);
                out.flush();
            } catch (IOException impossible) {
                throw new UncheckedIOException(impossible);
            }
        }

        @Override
        public void requirePresent() {
            if (out.checkError()) {
                throw new CommandException("standard output has been closed");
            }
        }
    }
}
