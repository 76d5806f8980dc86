// The engine's opcodes. A number means the same on every supported version, though not each has them all.
#pragma once

#include <cstdint>

namespace tj::vm {

// clang-format off
enum class Opcode : uint8_t {
  Nop = 0, Add = 1, Sub = 2, Mul = 3, Div = 4, Mod = 5, Sl = 6, Sr = 7, Concat = 8, BwOr = 9, BwAnd = 10, BwXor = 11,
  Pow = 12, BwNot = 13, BoolNot = 14, BoolXor = 15, IsIdentical = 16, IsNotIdentical = 17, IsEqual = 18,
  IsNotEqual = 19, IsSmaller = 20, IsSmallerOrEqual = 21, Assign = 22, AssignDim = 23, AssignObj = 24,
  AssignStaticProp = 25, AssignOp = 26, AssignDimOp = 27, AssignObjOp = 28, AssignStaticPropOp = 29, AssignRef = 30,
  QmAssign = 31, AssignObjRef = 32, AssignStaticPropRef = 33, PreInc = 34, PreDec = 35, PostInc = 36, PostDec = 37,
  PreIncStaticProp = 38, PreDecStaticProp = 39, PostIncStaticProp = 40, PostDecStaticProp = 41, Jmp = 42, Jmpz = 43,
  Jmpnz = 44, JmpzEx = 46, JmpnzEx = 47, Case = 48, CheckVar = 49, SendVarNoRefEx = 50, Cast = 51, Bool = 52,
  FastConcat = 53, RopeInit = 54, RopeAdd = 55, RopeEnd = 56, BeginSilence = 57, EndSilence = 58,
  InitFcallByName = 59, DoFcall = 60, InitFcall = 61, Return = 62, Recv = 63, RecvInit = 64, SendVal = 65,
  SendVarEx = 66, SendRef = 67, New = 68, InitNsFcallByName = 69, Free = 70, InitArray = 71, AddArrayElement = 72,
  IncludeOrEval = 73, UnsetVar = 74, UnsetDim = 75, UnsetObj = 76, FeResetR = 77, FeFetchR = 78, Exit = 79,
  FetchR = 80, FetchDimR = 81, FetchObjR = 82, FetchW = 83, FetchDimW = 84, FetchObjW = 85, FetchRw = 86,
  FetchDimRw = 87, FetchObjRw = 88, FetchIs = 89, FetchDimIs = 90, FetchObjIs = 91, FetchFuncArg = 92,
  FetchDimFuncArg = 93, FetchObjFuncArg = 94, FetchUnset = 95, FetchDimUnset = 96, FetchObjUnset = 97,
  FetchListR = 98, FetchConstant = 99, CheckFuncArg = 100, ExtStmt = 101, ExtFcallBegin = 102, ExtFcallEnd = 103,
  ExtNop = 104, Ticks = 105, SendVarNoRef = 106, Catch = 107, Throw = 108, FetchClass = 109, Clone = 110,
  ReturnByRef = 111, InitMethodCall = 112, InitStaticMethodCall = 113, IssetIsemptyVar = 114,
  IssetIsemptyDimObj = 115, SendValEx = 116, SendVar = 117, InitUserCall = 118, SendArray = 119, SendUser = 120,
  Strlen = 121, Defined = 122, TypeCheck = 123, VerifyReturnType = 124, FeResetRw = 125, FeFetchRw = 126,
  FeFree = 127, InitDynamicCall = 128, DoIcall = 129, DoUcall = 130, DoFcallByName = 131, PreIncObj = 132,
  PreDecObj = 133, PostIncObj = 134, PostDecObj = 135, Echo = 136, OpData = 137, Instanceof = 138,
  GeneratorCreate = 139, MakeRef = 140, DeclareFunction = 141, DeclareLambdaFunction = 142, DeclareConst = 143,
  DeclareClass = 144, DeclareClassDelayed = 145, DeclareAnonClass = 146, AddArrayUnpack = 147,
  IssetIsemptyPropObj = 148, HandleException = 149, UserOpcode = 150, AssertCheck = 151, JmpSet = 152, UnsetCv = 153,
  IssetIsemptyCv = 154, FetchListW = 155, Separate = 156, FetchClassName = 157, CallTrampoline = 158,
  DiscardException = 159, Yield = 160, GeneratorReturn = 161, FastCall = 162, FastRet = 163, RecvVariadic = 164,
  SendUnpack = 165, YieldFrom = 166, CopyTmp = 167, BindGlobal = 168, Coalesce = 169, Spaceship = 170,
  FuncNumArgs = 171, FuncGetArgs = 172, FetchStaticPropR = 173, FetchStaticPropW = 174, FetchStaticPropRw = 175,
  FetchStaticPropIs = 176, FetchStaticPropFuncArg = 177, FetchStaticPropUnset = 178, UnsetStaticProp = 179,
  IssetIsemptyStaticProp = 180, FetchClassConstant = 181, BindLexical = 182, BindStatic = 183, FetchThis = 184,
  SendFuncArg = 185, IssetIsemptyThis = 186, SwitchLong = 187, SwitchString = 188, InArray = 189, Count = 190,
  GetClass = 191, GetCalledClass = 192, GetType = 193, ArrayKeyExists = 194, Match = 195, CaseStrict = 196,
  MatchError = 197, JmpNull = 198, CheckUndefArgs = 199, FetchGlobals = 200, VerifyNeverType = 201,
  CallableConvert = 202, BindInitStaticOrJmp = 203, FramelessIcall0 = 204, FramelessIcall1 = 205,
  FramelessIcall2 = 206, FramelessIcall3 = 207, JmpFrameless = 208, InitParentPropertyHookCall = 209,
  DeclareAttributedConst = 210
};
// clang-format on

// As the engine spells it, without "ZEND_".
const char* opcode_name(Opcode opcode);

}  // namespace tj::vm
