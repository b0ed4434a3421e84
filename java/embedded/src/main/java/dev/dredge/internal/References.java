package dev.dredge.internal;

import java.util.LinkedHashSet;
import java.util.Set;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.Handle;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.Remapper;

/** The classes and the members that one compiled class links to. */
final class References extends MethodVisitor {
    /** As {@link Class#getName} gives them. */
    final Set<String> classes = new LinkedHashSet<>();

    final Set<Handle> members = new LinkedHashSet<>();

    References(byte[] code) {
        super(Opcodes.ASM9);
        Remapper noteClasses =
                new Remapper() {
                    @Override
                    public String map(String type) {
                        classes.add(type.replace('/', '.'));
                        return type;
                    }
                };
        ClassVisitor noteMembers =
                new ClassVisitor(Opcodes.ASM9) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String type, String generic, String[] thrown) {
                        return References.this;
                    }
                };
        new ClassReader(code)
                .accept(new ClassRemapper(noteMembers, noteClasses), ClassReader.SKIP_DEBUG);
    }

    @Override
    public void visitFieldInsn(int opcode, String owner, String name, String type) {
        int kind =
                opcode == Opcodes.GETSTATIC || opcode == Opcodes.PUTSTATIC
                        ? Opcodes.H_GETSTATIC
                        : Opcodes.H_GETFIELD;
        members.add(new Handle(kind, owner, name, type, false));
    }

    @Override
    public void visitMethodInsn(
            int opcode, String owner, String name, String type, boolean isInterface) {
        int kind =
                opcode == Opcodes.INVOKESTATIC ? Opcodes.H_INVOKESTATIC : Opcodes.H_INVOKEVIRTUAL;
        members.add(new Handle(kind, owner, name, type, isInterface));
    }

    /** A method reference, such as {@code FileStatus::isDir}, is one of the arguments. */
    @Override
    public void visitInvokeDynamicInsn(
            String name, String type, Handle bootstrap, Object... arguments) {
        for (Object argument : arguments) {
            if (argument instanceof Handle) {
                members.add((Handle) argument);
            }
        }
    }
}
