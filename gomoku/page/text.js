// The page's words, in English and Chinese. A refusal goes by the server's code for it.

/** @type {Record<string, [string, string]>} */
export const TEXT = {
  title: ['Gomoku', '五子棋'],
  otherLanguage: ['中文', 'English'],
  welcome: ['Get five in a row, against the computer or another player. New here? Choose a nickname and a password, and press Register.', '与电脑或其他玩家对弈，先连成五子者胜。第一次来？填好昵称和密码，点击“注册”即可。'],
  nickname: ['Nickname', '昵称'],
  password: ['Password, of 8 characters or more', '密码（至少 8 个字符）'],
  logIn: ['Log in', '登录'],
  register: ['Register', '注册'],
  logOut: ['Log out', '退出'],
  againstComputer: ['Against the computer', '人机对战'],
  againstPlayer: ['Against a player', '玩家对战'],
  points: ['{points} points', '{points} 分'],
  level: ['Level', '难度'],
  easy: ['Easy', '简单'],
  strong: ['Strong', '困难'],
  order: ['Who starts', '先后手'],
  goFirst: ['I go first', '我先手'],
  goSecond: ['I go second', '我后手'],
  start: ['Play', '开始'],
  joinQueue: ['Find an opponent', '匹配对手'],
  leaveQueue: ['Cancel', '取消'],
  waiting: ['Waiting for an opponent…', '正在等待对手…'],
  terms: ['A win gives 100 points, and a loss costs 10. If your time for a move runs out, you lose.', '获胜得 100 分，落败扣 10 分。每步超时即判负。'],
  topComputer: ['Top 20: computer', '人机前 20'],
  topPlayer: ['Top 20: players', '对战前 20'],
  yourGames: ['Your last games', '最近的对局'],

  board: ['The board', '棋盘'],
  black: ['black', '黑子'],
  white: ['white', '白子'],
  computer: ['Computer ({level})', '电脑（{level}）'],
  seconds: ['{seconds} s', '{seconds} 秒'],
  yourMove: ['Your move.', '轮到你了。'],
  tapAgain: ['Tap {point} again to play there.', '再点一次 {point} 即可落子。'],
  theirMove: ['Your opponent is thinking…', '对手正在思考…'],
  won: ['Won, +100', '获胜 +100'],
  lost: ['Lost, −10', '落败 −10'],
  undecided: ['No points', '不计分'],
  result: ['{outcome}. {ending}', '{outcome}。{ending}'],
  five: ['Five in a row.', '五子连珠。'],
  full_board: ['The board is full, so it is a draw.', '棋盘已满，和棋。'],
  time: ['Time ran out.', '超时判负。'],
  resigned: ['The game ended by resignation.', '一方认输。'],
  left: ['You left the game.', '你已离开对局。'],
  restart: ['Restart', '重新开始'],
  leave: ['Leave', '离开'],
  resign: ['Resign', '认输'],
  confirmResign: ['Resign, and lose 10 points?', '要认输并扣 10 分吗？'],
  back: ['One move back', '上一步'],
  forward: ['One move on', '下一步'],
  shownMoves: ['Moves shown', '回放进度'],
  save: ['Save', '保存棋谱'],
  check: ['Check this game', '验证本局'],
  checkHint: ['The server committed to a seed before this page chose one. The two decide the computer’s moves, or who is black. When the game is over, save it and run:', '服务器先对种子作出承诺，之后本页面才选定自己的种子。两者共同决定电脑的走法或由谁执黑。对局结束后，保存棋谱并运行：'],

  offline: ['There is no connection to the server. The page keeps trying.', '无法连接服务器，页面正在重试。'],
  no_answer: ['The server did not answer. Try again.', '服务器没有响应，请重试。'],
  bad_nickname: ['A nickname has 1 to 20 visible characters, and no control characters.', '昵称须为 1 到 20 个可见字符，且不能含控制字符。'],
  bad_password: ['A password has 8 to 200 characters.', '密码须为 8 到 200 个字符。'],
  nickname_taken: ['That nickname is taken. Choose another.', '该昵称已被使用，请换一个。'],
  wrong_login: ['The nickname or the password is wrong.', '昵称或密码错误。'],
  too_many_attempts: ['There were too many attempts. Wait a minute.', '尝试次数过多，请等一分钟。'],
  not_logged_in: ['Log in first.', '请先登录。'],
  no_such_game: ['That game is another player’s.', '该对局属于其他玩家。'],
  stale_commitment: ['Another game has just started. Try again.', '刚刚已开始了另一局，请重试。'],
  in_a_game: ['Finish your game or resign first.', '请先下完当前对局或认输。'],
  game_over: ['The game is over.', '对局已结束。'],
  too_late: ['Your time for that move had run out.', '这一步已经超时。'],
  already_moved: ['That move has been made already.', '这一步已经下过了。'],
  not_your_turn: ['It is not your turn.', '还没轮到你。'],
  taken: ['That point has a stone. Choose an empty one.', '该位置已有棋子，请选择空位。'],
  server_failed: ['The server could not do that, and changed nothing. Try again.', '服务器未能完成操作，一切未变，请重试。'],
};

export const isChinese = () => document.documentElement.lang.startsWith('zh');

/** @param {string} key @param {Record<string, string | number>} [values] */
export const say = (key, values = {}) => (TEXT[key] ?? TEXT.server_failed)[Number(isChinese())].replace(/\{(\w+)\}/g, (_, name) => String(values[name]));

/** Words every element that has `data-text` or `data-label`. @param {string} language */
export function setLanguage(language) {
  document.documentElement.lang = language.startsWith('zh') ? 'zh-Hans' : 'en';
  for (const element of document.querySelectorAll('[data-text]')) element.textContent = say(element.getAttribute('data-text') ?? '');
  for (const element of document.querySelectorAll('[data-label]')) element.ariaLabel = say(element.getAttribute('data-label') ?? '');
}
