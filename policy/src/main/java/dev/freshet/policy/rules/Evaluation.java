package dev.freshet.policy.rules;

import static java.util.Objects.requireNonNull;

import dev.cel.bundle.Cel;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr;
import dev.cel.common.navigation.CelNavigableExpr;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionResolver;
import dev.cel.runtime.CelLateFunctionBindings;
import dev.cel.runtime.Program;
import dev.freshet.error.Messages;
import dev.freshet.error.RequestException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Makes a checked condition ready to run. CEL's runtime takes a quarter of a microsecond for each comparison, which a hundred
 * rules would add to every call. So the logic, a number against a constant, and a key in a list are run here, and CEL runs
 * each part that is anything else.
 */
record Evaluation(Cel cel, Variables variables, CelAbstractSyntaxTree tree) {
    /** Below this, a double holds every integer. */
    private static final double EXACT = 0x1p53;

    Condition of(CelExpr node) {
        CelExpr.CelCall call = node.callOrDefault();
        List<CelExpr> arguments = call.args();
        Condition own = switch (call.function()) {
            case "_&&_" -> either(false, of(arguments.get(0)), of(arguments.get(1)));
            case "_||_" -> either(true, of(arguments.get(0)), of(arguments.get(1)));
            case "!_" -> not(of(arguments.get(0)));
            case "_<_", "_<=_", "_>_", "_>=_", "_==_", "_!=_" ->
                comparison(call.function(), arguments.get(0), arguments.get(1));
            case Conditions.LISTED -> listed(arguments.get(0).constant().stringValue(), variableIn(arguments.get(1)));
            case Conditions.PIPELINE_RULE ->
                flag(variables.pipelineRules().get(arguments.get(0).constant().stringValue()));
            default -> null;
        };
        return own != null ? own : byCel(node);
    }

    /** As in CEL, one side that settles it does so though the other cannot tell. */
    private static Condition either(boolean settling, Condition left, Condition right) {
        Boolean settled = settling;
        return facts -> {
            Boolean first = left.test(facts);
            if (settled.equals(first)) {
                return settled;
            }
            Boolean second = right.test(facts);
            return (first == null && !settled.equals(second)) ? null : second;
        };
    }

    private static Condition not(Condition inner) {
        return facts -> {
            Boolean holds = inner.test(facts);
            return holds == null ? null : !holds;
        };
    }

    private @Nullable Condition comparison(String operator, CelExpr left, CelExpr right) {
        Variables.Variable variable = variableIn(left);
        CelConstant constant = right.constantOrDefault();
        double bound = switch (constant.getKind()) {
            case INT64_VALUE -> (double) constant.int64Value();
            case DOUBLE_VALUE -> constant.doubleValue();
            default -> EXACT;
        };
        if (variable == null || Math.abs(bound) >= EXACT) {
            return null;
        }
        boolean below = operator.contains("<") || operator.equals("_!=_");
        boolean above = operator.contains(">") || operator.equals("_!=_");
        boolean at = operator.contains("=") && !operator.equals("_!=_");
        return facts -> {
            if (facts.valueOf(variable) instanceof Number number) {
                double value = number.doubleValue();
                return value < bound ? below : value > bound ? above : at;
            }
            return null;
        };
    }

    private static @Nullable Condition listed(String list, Variables.@Nullable Variable variable) {
        return variable == null
                ? null
                : facts -> {
                    Object value = facts.valueOf(variable);
                    return value == null ? null : facts.isListed(list, value);
                };
    }

    private static Condition flag(Variables.@Nullable Variable variable) {
        return facts -> (Boolean) facts.valueOf(requireNonNull(variable));
    }

    private Variables.@Nullable Variable variableIn(CelExpr node) {
        return variables.byName().get(node.identOrDefault().name());
    }

    private Condition byCel(CelExpr node) {
        Program program;
        try {
            program = cel.createProgram(CelAbstractSyntaxTree.newCheckedAst(
                    node, tree.getSource(), tree.getReferenceMap(), tree.getTypeMap()));
        } catch (CelEvaluationException wrong) {
            throw RequestException.badInput(Messages.printable(Messages.rootCause(wrong)));
        }
        boolean callsOurs = CelNavigableExpr.fromExpr(node)
                .allNodes()
                .map(part -> part.expr().callOrDefault().function())
                .anyMatch(Set.of(Conditions.LISTED, Conditions.MISSING, Conditions.PIPELINE_RULE)::contains);
        return facts -> {
            try {
                return program.eval(
                                        name -> Optional.ofNullable(
                                                        variables.byName().get(name))
                                                .map(facts::valueOf),
                                        callsOurs ? facts.functions(this::functionsFor) : CelFunctionResolver.EMPTY)
                                instanceof Boolean holds
                        ? holds
                        : null;
            } catch (CelEvaluationException undecided) {
                return null;
            }
        };
    }

    @SuppressWarnings("Immutable") // They are made for one event, on one thread.
    private CelFunctionResolver functionsFor(Facts facts) {
        return CelLateFunctionBindings.from(
                CelFunctionBinding.from("listed_int", String.class, Long.class, facts::isListed),
                CelFunctionBinding.from("listed_string", String.class, String.class, facts::isListed),
                CelFunctionBinding.from(
                        Conditions.MISSING,
                        String.class,
                        name -> facts.valueOf(requireNonNull(variables.byName().get(name))) == null),
                CelFunctionBinding.from(
                        Conditions.PIPELINE_RULE,
                        String.class,
                        name -> Optional.ofNullable(
                                        flag(variables.pipelineRules().get(name))
                                                .test(facts))
                                .orElseThrow(() -> new CelEvaluationException("a value is missing"))));
    }
}
