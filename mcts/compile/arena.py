"""The arena behind `native/arena.py`, which takes the place of numba's allocator when linking.

Its state is a few globals of the kernel. A list or an array still starts with numba's header, of
which only three words are ever read: the count of references, the data's address and its size.
"""

from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from mcts.compile.numba_adapter import DECREF, cgutils, is_wrapper

DEPTH = "mcts.arena.depth"  # of recursive calls
_BLOCK, _CROWDED, _LIMIT = 2**17, 2**14, 2**30  # crowded early, to stay in the fastest cache

_WITHOUT = """
define i1 @mcts.arena.is_crowded() alwaysinline { ret i1 false }
define void @mcts.arena.empty() alwaysinline { ret void }
"""

# Until the last round of optimising, LLVM is told only that this gives fresh memory. It can then
# keep what is stored there in registers, and drop the lists that never leave a loop.
_FRESH = """
declare noalias align 16 ptr @mcts.arena.take(i64) nounwind willreturn allocsize(0)
    allockind("alloc,uninitialized") "alloc-family"="arena" memory(inaccessiblemem: readwrite)
"""
_ALLOCATORS = """
declare i1 @mcts.arena.is_crowded() nounwind willreturn memory(inaccessiblemem: readwrite)
declare void @mcts.arena.destroy_later(ptr, ptr)
declare void @NRT_MemInfo_call_dtor(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

define ptr @NRT_MemInfo_alloc(i64 %size) alwaysinline {
  %whole = add i64 %size, 48
  %header = call ptr @mcts.arena.take(i64 %whole)
  %failed = icmp eq ptr %header, null
  br i1 %failed, label %done, label %fill, !prof !{!"branch_weights", i32 1, i32 9999}
fill:
  store i64 4611686018427387904, ptr %header
  %data = getelementptr inbounds i8, ptr %header, i64 48
  %data_field = getelementptr inbounds i8, ptr %header, i64 24
  store ptr %data, ptr %data_field
  %size_field = getelementptr inbounds i8, ptr %header, i64 32
  store i64 %size, ptr %size_field
  br label %done
done:
  ret ptr %header
}
define ptr @NRT_MemInfo_alloc_dtor(i64 %size, ptr %dtor) {
  %header = call ptr @NRT_MemInfo_alloc(i64 %size)
  call void @mcts.arena.destroy_later(ptr %header, ptr %dtor)
  ret ptr %header
}
define ptr @NRT_MemInfo_varsize_alloc(ptr %header, i64 %size) alwaysinline {
  %data = call ptr @mcts.arena.take(i64 %size)
  %data_field = getelementptr inbounds i8, ptr %header, i64 24
  store ptr %data, ptr %data_field
  %size_field = getelementptr inbounds i8, ptr %header, i64 32
  store i64 %size, ptr %size_field
  ret ptr %data
}
define ptr @NRT_MemInfo_varsize_realloc(ptr %header, i64 %size) alwaysinline {
  %data_field = getelementptr inbounds i8, ptr %header, i64 24
  %old = load ptr, ptr %data_field
  %size_field = getelementptr inbounds i8, ptr %header, i64 32
  %old_size = load i64, ptr %size_field
  %grows = icmp ugt i64 %size, %old_size
  br i1 %grows, label %move, label %done
move:
  %twice = shl i64 %size, 1
  %new = call ptr @NRT_MemInfo_varsize_alloc(ptr %header, i64 %twice)
  %failed = icmp eq ptr %new, null
  br i1 %failed, label %done, label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %new, ptr %old, i64 %old_size, i1 false)
  br label %done
done:
  %data = phi ptr [%old, %0], [null, %move], [%new, %copy]
  ret ptr %data
}
define ptr @NRT_MemInfo_data_fast(ptr %header) alwaysinline {
  %data_field = getelementptr inbounds i8, ptr %header, i64 24
  %data = load ptr, ptr %data_field, !tbaa !2
  ret ptr %data
}
!0 = !{!"mcts"}
!1 = !{!"header", !0}
!2 = !{!1, !1, i64 0}
define void @NRT_MemInfo_varsize_free(ptr %header, ptr %data) alwaysinline { ret void }

define void @mcts.release(ptr %header) noinline {
  %is_null = icmp eq ptr %header, null
  br i1 %is_null, label %done, label %count
count:
  %before = atomicrmw sub ptr %header, i64 1 acq_rel
  %is_last = icmp eq i64 %before, 1
  br i1 %is_last, label %free, label %done
free:
  call void @NRT_MemInfo_call_dtor(ptr %header)
  br label %done
done:
  ret void
}
""" + "".join(
    f"""
define ptr @NRT_MemInfo_{name}(i64 %size{more}) alwaysinline {{
  %header = call ptr @NRT_MemInfo_alloc(i64 %size)
  ret ptr %header
}}"""
    for name, more in (
        ("alloc_aligned", ", i32"),
        ("new_varsize", ""),
        ("new_varsize_dtor", ", ptr"),
    )
)
_UNCOUNTED = """
define void @NRT_incref(ptr %header) alwaysinline { ret void }
define void @NRT_decref(ptr %header) alwaysinline { ret void }
"""

_BLOCKS = f"""
@block = internal global [{_BLOCK} x i8] zeroinitializer, align 64
@next = internal global i64 0
@end = internal global i64 0
@extra = internal global ptr null  ; the latest extra block, which starts with the one before it
@extra_bytes = internal global i64 0
@doomed = internal global ptr null  ; the latest header with a destructor, likewise
@{DEPTH} = global i64 0
declare ptr @PyMem_RawMalloc(i64)
declare void @PyMem_RawFree(ptr)

define ptr @mcts.arena.take(i64 %wanted) alwaysinline {{
  %padded = add i64 %wanted, 15
  %size = and i64 %padded, -16
  %start = load i64, ptr @next
  %end = load i64, ptr @end
  %room = sub i64 %end, %start
  %fits = icmp ule i64 %wanted, %room
  br i1 %fits, label %cut, label %grow, !prof !{{!"branch_weights", i32 9999, i32 1}}
cut:
  %after = add i64 %start, %size
  store i64 %after, ptr @next
  %memory = inttoptr i64 %start to ptr
  %is_real = icmp ne ptr %memory, null
  call void @llvm.assume(i1 %is_real)
  ret ptr %memory
grow:
  %other = call ptr @grow(i64 %wanted)
  ret ptr %other
}}
declare void @llvm.assume(i1)

define internal ptr @grow(i64 %wanted) noinline cold {{
  %so_far = load i64, ptr @extra_bytes
  %left = sub i64 {_LIMIT}, %so_far
  %is_allowed = icmp ult i64 %wanted, %left
  %has_room = icmp ult i64 %so_far, {_LIMIT}
  %may_grow = and i1 %is_allowed, %has_room
  br i1 %may_grow, label %ask, label %refuse
ask:
  %padded = add i64 %wanted, 31
  %size = and i64 %padded, -16
  %ahead = lshr i64 %so_far, 1
  %least = add i64 %size, {_BLOCK}
  %some = add i64 %least, %ahead
  %bytes = and i64 %some, -16
  %block = call ptr @PyMem_RawMalloc(i64 %bytes)
  %failed = icmp eq ptr %block, null
  br i1 %failed, label %refuse, label %use
use:
  %total = add i64 %so_far, %bytes
  store i64 %total, ptr @extra_bytes
  %earlier = load ptr, ptr @extra
  store ptr %earlier, ptr %block
  store ptr %block, ptr @extra
  %address = ptrtoint ptr %block to i64
  %after = add i64 %address, %size
  store i64 %after, ptr @next
  %end = add i64 %address, %bytes
  store i64 %end, ptr @end
  %memory = getelementptr i8, ptr %block, i64 16
  ret ptr %memory
refuse:
  ret ptr null
}}

define i1 @mcts.arena.is_crowded() alwaysinline {{
  %next = load i64, ptr @next
  %used = sub i64 %next, ptrtoint (ptr @block to i64)
  %is_crowded = icmp ugt i64 %used, {_CROWDED}
  ret i1 %is_crowded
}}

define void @mcts.arena.destroy_later(ptr %header, ptr %dtor) {{
  %failed = icmp eq ptr %header, null
  br i1 %failed, label %done, label %note
note:
  %dtor_field = getelementptr i8, ptr %header, i64 8
  store ptr %dtor, ptr %dtor_field
  %link = getelementptr i8, ptr %header, i64 16
  %earlier = load ptr, ptr @doomed
  store ptr %earlier, ptr %link
  store ptr %header, ptr @doomed
  br label %done
done:
  ret void
}}

define void @mcts.arena.empty() noinline {{
  br label %destroy
destroy:
  %header = load ptr, ptr @doomed
  %is_last = icmp eq ptr %header, null
  br i1 %is_last, label %free, label %destroy_one
destroy_one:
  %link = getelementptr i8, ptr %header, i64 16
  %earlier = load ptr, ptr %link
  store ptr %earlier, ptr @doomed
  %dtor_field = getelementptr i8, ptr %header, i64 8
  %dtor = load ptr, ptr %dtor_field
  %data = getelementptr i8, ptr %header, i64 48
  call void %dtor(ptr %data, i64 0, ptr null)
  br label %destroy
free:
  %block = load ptr, ptr @extra
  %is_first = icmp eq ptr %block, null
  br i1 %is_first, label %done, label %free_one
free_one:
  %before = load ptr, ptr %block
  store ptr %before, ptr @extra
  call void @PyMem_RawFree(ptr %block)
  br label %free
done:
  store i64 0, ptr @extra_bytes
  store i64 0, ptr @{DEPTH}
  store i64 ptrtoint (ptr @block to i64), ptr @next
  store i64 add (i64 ptrtoint (ptr @block to i64), i64 {_BLOCK}), ptr @end
  ret void
}}
"""


def allocators(has_arena: bool, counts_references: bool) -> Any:
    """The module to link first, whose definitions then win over numba's."""
    text = _FRESH + _ALLOCATORS + ("" if counts_references else _UNCOUNTED)
    return llvm.parse_assembly(text if has_arena else _WITHOUT)


def blocks() -> Any:
    """The module to link last."""
    return llvm.parse_assembly(_BLOCKS)


def prepare_wrapper(module: Any) -> None:
    """What Python calls starts with an empty arena, and still lets go of its own arguments."""

    def declared(name: str, *arguments: Any) -> Any:
        return cgutils.get_or_insert_function(
            module, ir.FunctionType(ir.VoidType(), arguments), name
        )

    for function in filter(is_wrapper, list(module.functions)):
        for block in function.blocks:
            for step in block.instructions:
                if isinstance(step, ir.CallInstr) and step.callee.name == DECREF:
                    step.replace_callee(declared("mcts.release", *step.callee.ftype.args))
        builder = ir.IRBuilder(function.entry_basic_block)
        builder.position_before(function.entry_basic_block.terminator)
        builder.call(declared("mcts.arena.empty"), [])
